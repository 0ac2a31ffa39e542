/* The font of font.txt. LVGL knows it as its default font. */
#ifndef UI_FONT_H
#define UI_FONT_H

#include "ui/text.h"

/* A cell is the glyph's five columns and a blank one to their left. */
enum {
    UI_CELL_WIDTH = 6,
    UI_CELL_HEIGHT = 8,
};

/* Before anything is drawn. */
void ui_font_start(void);

/* One byte a column, in a time that does not depend on the text. Zeros must follow its end. */
void ui_font_draw_row(const struct ui_row *row, uint8_t *columns, size_t width);

#endif
