package peers

import (
	"errors"
	"fmt"
	"runtime"
)

// LoadOpenBLAS loads a build with LAPACK and 32-bit integers: a system's, or the one
// in SciPy's wheels. It gives it as many threads as Go has, and describes it.
func LoadOpenBLAS(path string) (b *BLAS, description string, err error) {
	l, err := load(path)
	if err != nil {
		return nil, "", err
	}
	if _, err := findSymbol(l.handle, "scipy_sgemm_"); err == nil {
		l.prefix = "scipy_"
	}
	var (
		setThreads   func(int32)
		threads      func() int32
		config, core func() string
	)
	bind(l, &setThreads, "openblas_set_num_threads")
	bind(l, &threads, "openblas_get_num_threads")
	bind(l, &config, "openblas_get_config")
	bind(l, &core, "openblas_get_corename")
	if l.err != nil {
		return nil, "", l.err
	}
	// On a processor that it does not know it falls back to its oldest kernel,
	// which is several times slower.
	if core() == "Prescott" {
		return nil, "", errors.New("it does not recognise the processor: set OPENBLAS_CORETYPE")
	}
	setThreads(int32(runtime.GOMAXPROCS(0)))

	b = &BLAS{Name: "OpenBLAS"}
	b.call = func(p Precision, routine string, args ...any) error {
		words := make([]uintptr, len(args))
		for i, arg := range args {
			switch arg := arg.(type) {
			case int:
				words[i] = b.reference(i, uint64(arg))
			case option:
				words[i] = b.reference(i, uint64(arg.letter))
			case scalar:
				words[i] = b.reference(i, arg.bits(p))
			case uintptr:
				words[i] = arg
			}
		}
		_, err := l.call(string(p)+routine+"_", words...)
		return err
	}
	b.lapack = func(p Precision, routine string, args ...any) error {
		const info = 0 // is set by the call; the comparison of results would show a failure too
		return b.call(p, routine, append(args, info)...)
	}
	var version string
	_, _ = fmt.Sscanf(config(), "OpenBLAS %s", &version) // only for show
	return b, fmt.Sprintf("OpenBLAS %s, on its %s kernel and %d threads", version, core(), threads()), nil
}
