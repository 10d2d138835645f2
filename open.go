package lockstep

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/diskcache"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	"github.com/lockstep-go/lockstep/registry"
)

// DeviceInfo describes a device and its limits.
type DeviceInfo = backend.DeviceInfo

// A BackendStatus says what one backend finds on this machine.
type BackendStatus struct {
	Name    string
	Devices []DeviceInfo
	Err     error // why there are no devices
}

// tagged lists the backends that a build tag of the same name links.
var tagged = []string{"cuda", "opencl"}

// Backends lists the backends in the order that "auto" tries them, with those
// of this module that the executable does not link.
func Backends() []BackendStatus {
	var all []BackendStatus
	for _, name := range backendNames() {
		_, infos, err := discover(name)
		infos = slices.DeleteFunc(infos, func(info DeviceInfo) bool { return info.Unlisted })
		all = append(all, BackendStatus{name, infos, err})
	}
	return all
}

// Devices lists the devices of all backends. [Backends] says why one has none.
func Devices() []DeviceInfo {
	var all []DeviceInfo
	for _, b := range Backends() {
		all = append(all, b.Devices...)
	}
	return all
}

func backendNames() []string {
	names := slices.Clone(tagged)
	for _, b := range registry.Backends() {
		if name := b.Name(); name != "cpu" && !slices.Contains(tagged, name) {
			names = append(names, name)
		}
	}
	return append(names, "cpu")
}

// discover returns a backend and its devices, of which there is at least one.
func discover(name string) (backend.Backend, []DeviceInfo, error) {
	b, ok := registry.Backend(name)
	switch {
	case !ok && slices.Contains(tagged, name):
		return nil, nil, fmt.Errorf("not linked: build with -tags %s", name)
	case !ok:
		return nil, nil, fmt.Errorf("the backends are %s", strings.Join(backendNames(), ", "))
	}
	infos, err := b.Devices()
	if len(infos) == 0 {
		return nil, nil, cmp.Or(err, errors.New("the driver lists no devices"))
	}
	infos = slices.Clone(infos)
	for i := range infos {
		infos[i].ID = cmp.Or(infos[i].ID, name+":"+strconv.Itoa(i))
	}
	return b, infos, nil
}

// Open opens a device. The name is a backend's ("cuda", "opencl", "cpu") for
// its first device, a device's ID ("opencl:1", "cpu:reference"), or "auto".
//
// "auto" means what LOCKSTEP_DEVICE names, if that is set. Otherwise it is the
// first GPU or accelerator that works and that emulation does not make slower than
// the CPU, or else the CPU; see [Device.Fallback]. No other name ever falls back.
func Open(name string, opts ...OpenOption) (*Device, error) {
	cfg := &config{output: os.Stderr, cacheDir: diskcache.Default()}
	cfg.report, cfg.err = profileFromEnvironment()
	if err := cfg.emulate.UnmarshalText([]byte(os.Getenv("LOCKSTEP_EMULATE"))); err != nil {
		return nil, errs.Invalid("LOCKSTEP_EMULATE: %v", err)
	}
	for _, opt := range opts {
		if opt != nil {
			opt(cfg)
		}
	}
	cfg.logger = cmp.Or(cfg.logger, slog.New(slog.DiscardHandler))
	if cfg.err != nil {
		return nil, cfg.err
	}
	if name = cfg.choose(name); name != "auto" {
		return openNamed(name, cfg)
	}
	if named := strings.TrimSpace(os.Getenv("LOCKSTEP_DEVICE")); named != "" {
		name = cfg.choose(named)
	}
	if name == "auto" {
		return openBest(cfg)
	}
	d, err := openNamed(name, cfg)
	if err != nil {
		return nil, fmt.Errorf("LOCKSTEP_DEVICE: %w", err)
	}
	return d, nil
}

func openNamed(name string, cfg *config) (*Device, error) {
	prefix, _, _ := strings.Cut(name, ":")
	b, infos, err := discover(prefix)
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrNoDevice, name, err)
	}
	var ids []string
	for i, info := range cfg.inTurn(infos, func(info DeviceInfo) bool { return name == prefix && info.Unfit == "" }) {
		switch {
		case info.Unlisted && name != info.ID:
		case info.Unlisted && info.Unfit != "":
			return nil, fmt.Errorf("%w %q: %s", ErrNoDevice, name, info.Unfit)
		case name == prefix || name == info.ID || name == prefix+":"+strconv.Itoa(i):
			return newDevice(b, i, info, cfg)
		default:
			ids = append(ids, info.ID)
		}
	}
	return nil, fmt.Errorf("%w %q: there are %s", ErrNoDevice, name, strings.Join(ids, ", "))
}

func openBest(cfg *config) (*Device, error) {
	var reasons []error
	for _, name := range backendNames() {
		b, infos, err := discover(name)
		if err != nil {
			reasons = append(reasons, fmt.Errorf("%s: %w", name, err))
		}
		for i, info := range cfg.inTurn(infos, func(info DeviceInfo) bool { return objection(info) == nil }) {
			var d *Device
			switch {
			case info.Unlisted:
				continue
			case info.Kind == backend.CPU && name != "cpu":
				err = fmt.Errorf("%s: %s is a CPU", info.ID, info.Name)
			default:
				d, err = openIfSuitable(b, i, info, cfg)
			}
			if err == nil {
				d.fallback = errs.Join(reasons...)
				d.kernels.Log.Info("chosen as auto", "passed", d.fallback)
				return d, nil
			}
			reasons = append(reasons, err)
		}
	}
	return nil, fmt.Errorf("%w %q: %w", ErrNoDevice, "auto", errs.Join(reasons...))
}

// openIfSuitable opens a device unless it is unfit or slow, which may show only once it is open.
func openIfSuitable(b backend.Backend, index int, info DeviceInfo, cfg *config) (*Device, error) {
	if err := objection(info); err != nil {
		return nil, err
	}
	d, err := newDevice(b, index, info, cfg)
	if err != nil {
		return nil, err
	}
	if err := objection(d.Info()); err != nil {
		d.report = profileReport{} // nobody has used it
		return nil, errs.Join(err, d.Close())
	}
	return d, nil
}

// objection says why "auto" passes a device over, or returns nil.
func objection(info DeviceInfo) error {
	if why := cmp.Or(info.Unfit, info.Slow); why != "" {
		return fmt.Errorf("%s: %s", info.ID, why)
	}
	return nil
}

// choose returns the name that is meant. A rank of a cluster picks it from a list.
func (c *config) choose(name string) string {
	if c.pick != nil {
		name, c.turn = c.pick(name)
	}
	return name
}

// inTurn yields a backend's devices in the order to try them. Ranks take turns at the GPUs
// that are usable, so each starts at its own.
func (c *config) inTurn(infos []DeviceInfo, usable func(DeviceInfo) bool) iter.Seq2[int, DeviceInfo] {
	var gpus []int
	for i, info := range infos {
		if info.Kind != backend.CPU && !info.Unlisted && usable(info) {
			gpus = append(gpus, i)
		}
	}
	first := 0
	if c.pick != nil && len(gpus) > 1 {
		first = gpus[c.turn%len(gpus)]
	}
	return func(yield func(int, DeviceInfo) bool) {
		for n := range infos {
			if i := (first + n) % len(infos); !yield(i, infos[i]) {
				return
			}
		}
	}
}

// An OpenOption is a setting for [Open].
type OpenOption func(*config)

type config struct {
	logger      *slog.Logger
	output      io.Writer
	defaults    recipe.Settings
	memoryLimit int
	cacheDir    string
	context     uintptr
	gl          backend.GLContext
	emulate     backend.Emulation
	profiling   bool
	report      profileReport
	pick        func(names string) (name string, turn int) // see bridge.TakeTurns
	turn        int
	err         error
}

// Logger sends the device's notices, and its driver's, to l instead of nowhere.
func Logger(l *slog.Logger) OpenOption { return func(c *config) { c.logger = l } }

// Output sends what kernels print to w instead of standard error. The device
// writes each launch's text in one call, and makes one call at a time.
func Output(w io.Writer) OpenOption {
	return func(c *config) { c.output = cmp.Or(w, io.Discard) }
}

// Defaults gives options to every program of the device, but for Lockstep's own
// libraries. A program's own options win, and a default that does not apply to
// a program is ignored.
func Defaults(opts ...BuildOption) OpenOption {
	return func(c *config) { c.err = cmp.Or(c.err, apply(&c.defaults, opts)) }
}

// MemoryLimit bounds the device memory that buffers and the pool take, in bytes.
func MemoryLimit(bytes int) OpenOption {
	return func(c *config) {
		if c.memoryLimit = bytes; bytes <= 0 {
			c.err = errs.Invalid("a memory limit of %d bytes", bytes)
		}
	}
}

// CacheDir keeps built programs in dir, or nowhere if it is empty, whatever
// LOCKSTEP_CACHE says.
func CacheDir(dir string) OpenOption { return func(c *config) { c.cacheDir = dir } }

// ForeignContext makes the device work in the caller's CUcontext or cl_context,
// which must belong to it and outlive it.
func ForeignContext(handle uintptr) OpenOption { return func(c *config) { c.context = handle } }

// Emulate makes an OpenCL device emulate e even if it need not, in place of what
// LOCKSTEP_EMULATE lists. It is for testing emulation, for measuring its cost, and for
// avoiding a faulty operation. Other devices ignore it.
func Emulate(e backend.Emulation) OpenOption { return func(c *config) { c.emulate = e } }
