"""The options and pictures that the map commands, the library and the GM panel share."""
