/* Puts a grid of characters on the OLED. Background only. */
#ifndef UI_DISPLAY_H
#define UI_DISPLAY_H

#include "port.h"
#include "ui/text.h"

/* Draws the rows that changed. True only if the panel now shows all of `grid`. */
PORT_MUST_USE bool ui_display_show(const struct ui_grid *grid);

/* The same, but draws every row, in a time that does not depend on what they say. */
PORT_MUST_USE bool ui_display_show_steadily(const struct ui_grid *grid);

#endif
