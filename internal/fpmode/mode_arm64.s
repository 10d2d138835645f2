#include "textflag.h"

// func Current() Mode
TEXT ·Current(SB), NOSPLIT, $0-8
	MRS  FPCR, R0
	MOVD R0, ret+0(FP)
	RET

// func Set(m Mode)
TEXT ·Set(SB), NOSPLIT, $0-8
	MOVD m+0(FP), R0
	MSR  R0, FPCR
	RET
