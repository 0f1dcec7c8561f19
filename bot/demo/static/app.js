// Appended to simcord's script.

// Opening a menu renders every message again, with images that have no size until they load. The content then shifts,
// and simcord closes a menu that has left the viewport. A CSS rule per loaded image reserves its size.
{
  const styleSheet = new CSSStyleSheet();
  const rulesBySelector = new Map();
  document.adoptedStyleSheets.push(styleSheet);
  document.getElementById("channel-message-list").addEventListener("load", ({ target: image }) => {
    if (!image.matches(".gallery-image, .attachment-image, .embed-image")) return;
    const { messageId } = image.closest("[data-message-id]").dataset;
    const selector = `[data-message-id="${messageId}"] img.${image.classList[0]}[alt="${CSS.escape(image.alt)}"]`;
    if (!rulesBySelector.has(selector)) {
      rulesBySelector.set(selector, styleSheet.cssRules[styleSheet.insertRule(`${selector} {}`)]);
    }
    rulesBySelector.get(selector).style.aspectRatio = `${image.naturalWidth} / ${image.naturalHeight}`;
  }, { capture: true });
}

// simcord scrolls only if the timeline is already at the bottom, and then to the end of the last message. This shows
// the start of the first new message instead or, if there is none, the clicked message once it has been edited.
{
  const timelineElement = document.getElementById("channel-timeline");
  const messageList = document.getElementById("channel-message-list");
  let newestMessageId = 0n;
  let clicked = null;
  let animationFrame = 0;
  const getMessageText = (message) => [...message.querySelectorAll(".message-content, .text-display, .button-label")]
    .map((element) => element.textContent).join();

  // Images load after the message is inserted, so the scroll is repeated until the page is ready.
  const scrollUntilReady = (message, block) => {
    cancelAnimationFrame(animationFrame);
    const top = message.getBoundingClientRect().top - timelineElement.getBoundingClientRect().top;
    if (block === "start") timelineElement.scrollTop += top;
    else message.scrollIntoView({ block });
    // simcord restores the position of the last scroll event.
    timelineElement.dispatchEvent(new Event("scroll"));
    if (!window.simcordPreview.ready) animationFrame = requestAnimationFrame(() => scrollUntilReady(message, block));
  };

  timelineElement.addEventListener("click", ({ target }) => {
    const message = target.closest("[data-message-id]");
    clicked = message && { message, text: getMessageText(message) };
  }, { capture: true });

  new MutationObserver(() => {
    const messages = [...messageList.querySelectorAll(":scope > [data-message-id]")];
    const newMessage = messages.find((message) => BigInt(message.dataset.messageId) > newestMessageId);
    const isEdited = clicked?.message.isConnected && getMessageText(clicked.message) !== clicked.text;
    if (newMessage) scrollUntilReady(newestMessageId ? newMessage : messages.at(-1), "start");
    else if (isEdited) scrollUntilReady(clicked.message, "nearest");
    if (newMessage || isEdited) clicked = null;
    newestMessageId = BigInt(messages.at(-1)?.dataset.messageId ?? 0);
  }).observe(messageList, { childList: true, subtree: true });
}

// simcord keeps a menu's selection after the bot has responded, so an edited message shows a stale option, and that
// option cannot be selected again. Discord returns to the menu's defaults.
{
  const actionStatus = document.getElementById("action-status");
  let wasPending = false;
  new MutationObserver(() => {
    const isPending = Boolean(window.simcordPreview.pendingAction);
    const hasSettled = wasPending && !isPending;
    wasPending = isPending;
    if (hasSettled && !document.querySelector(".modal-dialog, .preview-select.is-open")) {
      selections.reset();
      installSnapshot(state.snapshot, true);
    }
  }).observe(actionStatus, { childList: true, characterData: true, subtree: true });
}
