#ifndef WEIGHTS_H
#define WEIGHTS_H

/* BT.601, in 256ths. */
#define RED 77
#define GREEN 150
#define BLUE 29

#endif
