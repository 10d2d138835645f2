#include "textflag.h"

#define DEFAULT_MODE 0x1f80 // fpmode.Default
#define MODE_BITS 0xffc0    // the rest of MXCSR records exceptions

// func enter(f *frame.Header, fuel int64) uintptr
//
// Generated code takes its frame in BP and its fuel in R15, and may change
// every register but SP. Having a stack frame makes the assembler save BP.
TEXT ·enter(SB), 0, $8-24
	STMXCSR found-8(SP)
	MOVL    found-8(SP), AX
	ANDL    $MODE_BITS, AX
	MOVL    AX, mode-4(SP)
	CMPL    AX, $DEFAULT_MODE
	JEQ     call
	LDMXCSR defaultMode<>(SB)

call:
	MOVQ f+0(FP), BP
	MOVQ fuel+8(FP), R15
	CALL (BP) // Resume
	MOVQ AX, ret+16(FP)

	CMPL    mode-4(SP), $DEFAULT_MODE
	JEQ     done
	LDMXCSR found-8(SP)

done:
	RET

GLOBL defaultMode<>(SB), RODATA|NOPTR, $4
DATA defaultMode<>(SB)/4, $DEFAULT_MODE
