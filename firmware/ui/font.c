#include "ui/font.h"

#include <string.h>

#include "lvgl.h"

enum {
    GLYPH_WIDTH = UI_CELL_WIDTH - 1,
    GLYPHS_IN_BAND = 14,
};

static const char *const sheet[] = {
#include "ui/font_sheet.inc"
};

/* Each glyph's columns, with the top dot in bit 0. Bytes without a glyph stay blank. */
static uint8_t glyphs[UINT8_MAX + 1][GLYPH_WIDTH];

void ui_font_start(void) {
    for (size_t index = 0; index <= UI_LAST_MARK - ' '; index++) {
        const char *const *band = &sheet[index / GLYPHS_IN_BAND * UI_CELL_HEIGHT];
        size_t left = index % GLYPHS_IN_BAND * UI_CELL_WIDTH;
        for (size_t y = 0; y < UI_CELL_HEIGHT; y++) {
            for (size_t x = 0; x < GLYPH_WIDTH; x++) {
                glyphs[' ' + index][x] |= (uint8_t)((band[y][left + x] == '#') << y);
            }
        }
    }
}

void ui_font_draw_row(const struct ui_row *row, uint8_t *columns, size_t width) {
    uint8_t paper = row->inverted ? UINT8_MAX : 0;
    memset(columns, paper, width);
    for (size_t cell = 0; cell < UI_COLUMNS; cell++) {
        const uint8_t *glyph = glyphs[(uint8_t)row->text[cell]];
        for (size_t x = 0; x < GLYPH_WIDTH; x++) {
            columns[cell * UI_CELL_WIDTH + 1 + x] ^= glyph[x];
        }
    }
}

static bool describe_glyph(const lv_font_t *font, lv_font_glyph_dsc_t *glyph, uint32_t letter,
                           uint32_t next_letter) {
    (void)font;
    (void)next_letter;
    if (letter < ' ' || letter > UI_LAST_MARK) {
        return false;
    }
    glyph->adv_w = UI_CELL_WIDTH;
    glyph->box_w = letter == ' ' ? 0 : GLYPH_WIDTH;
    glyph->box_h = UI_CELL_HEIGHT;
    glyph->ofs_x = 1;
    glyph->ofs_y = 0;
    glyph->format = LV_FONT_GLYPH_FORMAT_A1;
    glyph->is_placeholder = false;
    glyph->gid.index = letter;
    return true;
}

static const void *expand_glyph(lv_font_glyph_dsc_t *glyph, lv_draw_buf_t *buffer) {
    const uint8_t *columns = glyphs[glyph->gid.index];
    for (size_t y = 0; y < UI_CELL_HEIGHT; y++) {
        uint8_t *row = buffer->data + y * buffer->header.stride;
        for (size_t x = 0; x < GLYPH_WIDTH; x++) {
            row[x] = (columns[x] >> y & 1) ? LV_OPA_COVER : LV_OPA_TRANSP;
        }
    }
    return buffer;
}

const lv_font_t ui_font = {
    .get_glyph_dsc = describe_glyph,
    .get_glyph_bitmap = expand_glyph,
    .line_height = UI_CELL_HEIGHT,
};
