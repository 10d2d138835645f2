package hostmem

import "golang.org/x/sys/unix"

func limit() int {
	total, _ := unix.SysctlUint64("hw.memsize") // every release has it
	return int(total)
}

func preferHugePages([]byte) {}
