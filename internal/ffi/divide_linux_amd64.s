#include "textflag.h"

#define SI_CODE     8   // in a siginfo_t
#define FPE_INTDIV  1
#define SAVED_RIP   168 // in a ucontext_t
#define SYS_PRCTL   157
#define PR_GET_NAME 16

GLOBL ·divideHandler(SB), NOPTR|RODATA, $8
DATA ·divideHandler(SB)/8, $handler<>(SB)

// handler is a C function that takes a signal, a siginfo_t and a ucontext_t.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL SI_CODE(SI), $FPE_INTDIV
	JNE  forward

	// Read the thread's name into the red zone.
	MOVQ DI, R8
	MOVQ SI, R9
	MOVQ $SYS_PRCTL, AX
	MOVQ $PR_GET_NAME, DI
	MOVQ SP, SI
	SUBQ $16, SI
	MOVQ $0, (SI)
	SYSCALL
	MOVQ (SI), AX
	MOVQ R8, DI
	MOVQ R9, SI
	CMPQ AX, ·workerNameWord(SB)
	JNE  forward

	// The instruction is DIV or IDIV: prefixes, the opcode F6 or F7, a ModRM byte,
	// and perhaps a SIB byte and a displacement. R8 moves to its end.
	MOVQ SAVED_RIP(DX), R8

prefix:
	MOVBLZX (R8), AX
	INCQ    R8
	ORL     $1, AX
	CMPL    AX, $0xf7
	JNE     prefix

	MOVBLZX (R8), AX
	INCQ    R8
	MOVL    AX, CX
	SHRL    $6, CX // mod
	ANDL    $7, AX // r/m
	CMPL    CX, $3 // a register
	JEQ     resume
	CMPL    AX, $4
	JNE     displacement
	MOVBLZX (R8), AX
	INCQ    R8
	ANDL    $7, AX // the SIB byte's base

displacement:
	CMPL CX, $1
	JEQ  one
	JGT  four
	CMPL AX, $5 // with mod 0, this stands for a displacement and no base
	JNE  resume

four:
	ADDQ $3, R8

one:
	INCQ R8

resume:
	MOVQ R8, SAVED_RIP(DX)
	RET

forward:
	MOVQ ·nextHandler(SB), AX
	JMP  AX
