package cpu

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// physicalMemory returns the machine's memory, or the container's if that is less.
func physicalMemory() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad address
	total := int(info.Totalram) * int(info.Unit)
	for _, limit := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(limit) // absent, like "max", means no limit
		if n, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			total = min(total, n)
		}
	}
	return total
}

func preferHugePages(mem []byte) {
	_ = unix.Madvise(mem, unix.MADV_HUGEPAGE) // only a hint
}
