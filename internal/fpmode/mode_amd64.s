#include "textflag.h"

// func Current() Mode
TEXT ·Current(SB), NOSPLIT, $8-8
	STMXCSR mxcsr-8(SP)
	MOVL    mxcsr-8(SP), AX
	MOVQ    AX, ret+0(FP)
	RET

// func Set(m Mode)
TEXT ·Set(SB), NOSPLIT, $8-8
	MOVQ    m+0(FP), AX
	MOVL    AX, mxcsr-8(SP)
	LDMXCSR mxcsr-8(SP)
	RET
