package hostmem

import (
	"os"

	"golang.org/x/sys/unix"
)

func limit() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad address
	return min(int(info.Totalram)*int(info.Unit), cgroupLimit(os.DirFS("/")))
}

func preferHugePages(mem []byte) {
	_ = unix.Madvise(mem, unix.MADV_HUGEPAGE) // only a hint
}
