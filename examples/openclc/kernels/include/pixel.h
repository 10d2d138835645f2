#ifndef PIXEL_H
#define PIXEL_H

#include "weights.h"

/* The brightness of an RGBA pixel, from 0 to 255. */
static uint luma(uchar4 p) {
    return (RED * p.x + GREEN * p.y + BLUE * p.z + 128) >> 8;
}

#endif
