#include "go_asm.h"
#include "textflag.h"

#define ARG(i) (frame_args+8*i)(R11)

// The bits of MXCSR that are not its record of exceptions.
#define CONTROL $0xffc0

GLOBL ·trampoline(SB), NOPTR|RODATA, $8
DATA ·trampoline(SB)/8, $call<>(SB)

// call is a C function that takes a *frame, and returns what its function does.
// It treats the thread's floating-point mode as fpmode.Do does.
TEXT call<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ    DI, R11
	PUSHQ   R11 // room for two modes; an odd number of words aligns the stack
	STMXCSR 0(SP)
	MOVL    0(SP), AX
	XORL    frame_mode(R11), AX
	TESTL   CONTROL, AX
	JZ      ready
	LDMXCSR frame_mode(R11)

ready:
	PUSHQ ARG(13)
	PUSHQ ARG(12)
	PUSHQ ARG(11)
	PUSHQ ARG(10)
	PUSHQ ARG(9)
	PUSHQ ARG(8)
	PUSHQ ARG(7)
	PUSHQ ARG(6)
	MOVQ  ARG(5), R9
	MOVQ  ARG(4), R8
	MOVQ  ARG(3), CX
	MOVQ  ARG(2), DX
	MOVQ  ARG(1), SI
	MOVQ  ARG(0), DI
	MOVQ  frame_fn(R11), AX
	CALL  AX
	ADJSP $-64

	STMXCSR 4(SP)
	MOVL    4(SP), CX
	XORL    0(SP), CX
	TESTL   CONTROL, CX
	JZ      done
	LDMXCSR 0(SP)

done:
	ADJSP $-8
	RET
