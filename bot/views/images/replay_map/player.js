// Steps through the frames of a replay on its map. frames.py describes a frame.
const CHECKPOINT_INTERVAL = 100;
const MAX_WOUND_LEVEL = 6;
const SHAPES = {
  circle: "M-.4 0a.4.4 0 1 0 .8 0a.4.4 0 1 0-.8 0z",
  diamond: "M0-.5L.5 0L0 .5L-.5 0z",
  square: "M-.36-.36h.72v.72h-.72z",
  triangle: "M0-.5L.5.36H-.5z",
  hexagon: "M0-.46L.4-.23v.46L0 .46L-.4.23v-.46z",
  shield: "M-.4-.38h.8v.48L0 .48L-.4.1z",
};
const CELL_CLASSES = { "#": "solid", "=": "obstacle", "~": "difficult" };

const player = document.getElementById("player");
const svg = player.querySelector("svg");
const [previousButton, nextButton] = player.querySelectorAll("button");
const slider = player.querySelector("input");
const pictures = JSON.parse(player.dataset.pictures);
const markers = [...document.querySelectorAll("main > [data-frame]")];
const frames = markers.map((marker) => JSON.parse(marker.dataset.frame));
const checkpoints = [];
frames.reduce((state, frame, index) => {
  if (index % CHECKPOINT_INTERVAL === 0) checkpoints.push({ ...state });
  return Object.assign(state, frame);
}, JSON.parse(player.dataset.frame));

function getState(index) {
  const checkpoint = Math.floor(index / CHECKPOINT_INTERVAL);
  return Object.assign({}, checkpoints[checkpoint], ...frames.slice(checkpoint * CHECKPOINT_INTERVAL, index + 1));
}

function appendElement(parent, name, attributes = {}, text = "") {
  const element = parent.appendChild(document.createElementNS(svg.namespaceURI, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

const viewport = appendElement(svg, "svg");
const image = appendElement(viewport, "image", { preserveAspectRatio: "none" });
const overlay = appendElement(viewport, "g");
const rulers = appendElement(svg, "g", { class: "rulers" });
const formatPoint = ([column, row]) => `${column + 0.5} ${row + 0.5}`;
const formatColumn = (column) =>
  (column < 26 ? "" : String.fromCharCode(64 + column / 26)) + String.fromCharCode(65 + (column % 26));

function drawRulers([left, top, right, bottom]) {
  const [width, height] = [right - left, bottom - top];
  const margin = Math.max(width, height, 12) / 24;
  svg.setAttribute("viewBox", `${left - margin} ${top - margin} ${width + margin} ${height + margin}`);
  const bounds = { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` };
  for (const [key, value] of Object.entries(bounds)) viewport.setAttribute(key, value);
  rulers.replaceChildren();
  rulers.setAttribute("font-size", margin * 0.68);
  for (let column = left; column < right; column += Math.ceil(margin)) {
    appendElement(rulers, "text", { x: column + 0.5, y: top - margin / 2 }, formatColumn(column));
  }
  for (let row = top; row < bottom; row += Math.ceil(margin)) {
    appendElement(rulers, "text", { x: left - margin / 2, y: row + 0.5 }, row + 1);
  }
}

function drawCells(rows, character, className) {
  const runs = rows.flatMap((text, row) =>
    [...text.matchAll(new RegExp(`[${character}]+`, "g"))].map(
      (run) => `M${run.index} ${row}h${run[0].length}v1H${run.index}z`,
    ),
  );
  appendElement(overlay, "path", { class: className, d: runs.join("") });
}

function drawTerrain(state) {
  const rows = [];
  while (state[`r${rows.length}`]) rows.push(state[`r${rows.length}`]);
  const url = pictures[state.map];
  if (url && image.href.baseVal !== url) image.setAttribute("href", url);
  image.setAttribute("width", url ? rows[0].length : 0);
  image.setAttribute("height", rows.length);
  if (!url) {
    drawCells(rows, "^?", "floor");
    for (const [character, className] of Object.entries(CELL_CLASSES)) drawCells(rows, character, className);
  }
  drawCells(rows, "+", "door");
  const segments = state.doors.map(([x1, y1, x2, y2]) => `M${x1} ${y1}L${x2} ${y2}`);
  appendElement(overlay, "path", { class: "door-segment", d: segments.join("") });
  if (state.light) drawCells(rows, "^?", `light-${state.light}`);
  drawCells(rows, "?", "unexplored");
}

function drawToken([cell, name, label, shape, colour, textColour, woundLevel, className]) {
  const token = appendElement(overlay, "g", {
    class: `token ${className}`,
    transform: `translate(${formatPoint(cell)})`,
  });
  appendElement(token, "title", {}, `${name} ${formatColumn(cell[0])}${cell[1] + 1}`);
  appendElement(token, "path", { d: SHAPES[shape], fill: colour });
  if (woundLevel) {
    const dashes = `${woundLevel} ${MAX_WOUND_LEVEL}`;
    appendElement(token, "circle", { r: 0.52, pathLength: MAX_WOUND_LEVEL, "stroke-dasharray": dashes });
  }
  appendElement(token, "text", { fill: textColour }, label);
  if (className.includes("watching")) {
    const eye = appendElement(token, "g", { class: "eye", transform: "translate(.36 -.44)" });
    appendElement(eye, "ellipse", { rx: 0.3, ry: 0.18 });
    appendElement(eye, "ellipse", { class: "pupil", rx: 0.1, ry: 0.1 });
  }
}

function drawAreas(areas, className) {
  for (const [[column, row], radius] of areas ?? []) {
    appendElement(overlay, "circle", { class: className, cx: column + 0.5, cy: row + 0.5, r: radius });
  }
}

function drawHold([holder, captive]) {
  const middle = [0, 1].map((axis) => (holder[axis] + captive[axis]) / 2);
  // The link must not cover the labels of two tokens in one row.
  if (holder[1] === captive[1]) middle[1] += 0.36;
  const degrees = (Math.atan2(captive[1] - holder[1], captive[0] - holder[0]) * 180) / Math.PI;
  const transform = `translate(${formatPoint(middle)}) rotate(${degrees})`;
  const link = appendElement(overlay, "g", { class: "hold", transform });
  for (const cx of [-0.12, 0.12]) appendElement(link, "ellipse", { cx, rx: 0.17, ry: 0.13 });
}

function drawState(state) {
  overlay.replaceChildren();
  svg.classList.toggle("empty", !state.map);
  if (!state.map) return;
  drawRulers(state.view);
  drawTerrain(state);
  drawAreas(state.smoke, "smoke");
  drawAreas(state.blasts, "blast");
  for (const path of state.moves) {
    appendElement(overlay, "path", { class: "move", d: `M${path.map(formatPoint).join("L")}` });
  }
  for (const [origin, target, isHit] of state.shots) {
    const path = `M${formatPoint(origin)}L${formatPoint(target)}`;
    appendElement(overlay, "path", { class: isHit ? "shot hit" : "shot", d: path });
  }
  const tokens = Object.entries(state).flatMap(([key, token]) => (key.startsWith("t") && token ? [token] : []));
  // A fallen fighter may share a cell with one who stands.
  const isStanding = (token) => !token.at(-1).includes("fallen");
  tokens.sort((first, second) => isStanding(first) - isStanding(second)).forEach(drawToken);
  state.holds?.forEach(drawHold);
}

function showFrame(index, shouldScroll = true) {
  if (!(index in frames)) return;
  slider.value = index;
  player.querySelector("output").value = `${index + 1} / ${frames.length}`;
  previousButton.disabled = index === 0;
  nextButton.disabled = index === frames.length - 1;
  drawState(getState(index));
  document.querySelectorAll(".current").forEach((block) => block.classList.remove("current"));
  for (let block = markers[index].nextElementSibling; block && !block.dataset.frame; block = block.nextElementSibling) {
    if (block.id === "cast") break;
    block.classList.add("current");
  }
  if (shouldScroll) {
    const isAboveLog = getComputedStyle(player).position === "sticky";
    scrollBy(0, markers[index].getBoundingClientRect().top - (isAboveLog ? player.offsetHeight + 16 : 80));
  }
}

previousButton.onclick = () => showFrame(slider.valueAsNumber - 1);
nextButton.onclick = () => showFrame(slider.valueAsNumber + 1);
slider.oninput = () => showFrame(slider.valueAsNumber);
addEventListener("keydown", (event) => {
  const offset = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (offset && event.target !== slider) showFrame(slider.valueAsNumber + offset);
});

function showFrameOf(element, shouldScroll) {
  const isBefore = (marker) => marker.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING;
  showFrame(markers.findLastIndex(isBefore), shouldScroll);
}

document.querySelector("main").onclick = (event) => event.target.closest("main > div") && showFrameOf(event.target, false);
addEventListener("hashchange", () => showFrameOf(document.getElementById(location.hash.slice(1))));
slider.max = frames.length - 1;
player.hidden = false;
showFrame(0, false);
