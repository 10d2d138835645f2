package cpu

import "golang.org/x/sys/unix"

func physicalMemory() int {
	total, _ := unix.SysctlUint64("hw.memsize") // every release has it
	return int(total)
}

func preferHugePages([]byte) {}
