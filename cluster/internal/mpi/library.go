package mpi

import (
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/ffi"
)

// A library holds the functions that the package uses, and the constants of their ABI.
type library struct {
	name   string
	unload func() error
	abi

	initThread, initialized, finalize, commRank, commSize, setErrhandler, errorString ffi.Func
	isend, irecv, iprobe, getCount, ibarrier, test, cancel                            ffi.Func
}

// An abi has the values that mpi.h defines in different ways.
type abi struct {
	world, bytes, errorsReturn, anySource, anyTag, serialized uintptr
	// sourceAt is the index of MPI_SOURCE among the ints of an MPI_Status. MPI_TAG follows it.
	sourceAt int
	// leavesAtExit is set if the library may tell the launcher that it is done only in a C
	// atexit handler. Go runs none, and the launcher would then kill the other ranks.
	leavesAtExit bool
}

func bind(name string, symbols ffi.Library) (*library, error) {
	b := ffi.Binder{Library: symbols}
	lib := &library{
		name:          name,
		initThread:    b.Required("MPI_Init_thread"),
		initialized:   b.Required("MPI_Initialized"),
		finalize:      b.Required("MPI_Finalize"),
		commRank:      b.Required("MPI_Comm_rank"),
		commSize:      b.Required("MPI_Comm_size"),
		setErrhandler: b.Required("MPI_Comm_set_errhandler"),
		errorString:   b.Required("MPI_Error_string"),
		isend:         b.Required("MPI_Isend"),
		irecv:         b.Required("MPI_Irecv"),
		iprobe:        b.Required("MPI_Iprobe"),
		getCount:      b.Required("MPI_Get_count"),
		ibarrier:      b.Required("MPI_Ibarrier"),
		test:          b.Required("MPI_Test"),
		cancel:        b.Required("MPI_Cancel"),
	}
	if err := b.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	var major, minor int32
	if version := b.Optional("MPI_Abi_get_version"); version.Exists() {
		version.Status(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	}
	const minus1, minus2 = ^uintptr(0), ^uintptr(1)
	world := symbols("ompi_mpi_comm_world")
	switch {
	case major > 1:
		return nil, fmt.Errorf("%s: it has version %d of the standard ABI, and Lockstep knows 1", name, major)
	case major == 1:
		lib.abi = abi{world: 0x101, bytes: 0x247, errorsReturn: 0x143, anySource: minus1, anyTag: minus2, serialized: 2048}
	case world != 0:
		lib.abi = abi{world: world, bytes: symbols("ompi_mpi_byte"), errorsReturn: symbols("ompi_mpi_errors_return"), anySource: minus1, anyTag: minus1, serialized: 2}
	default:
		lib.abi = abi{world: 0x44000000, bytes: 0x4c00010d, errorsReturn: 0x54000001, anySource: minus2, anyTag: minus1, serialized: 2, sourceAt: 2}
	}
	lib.leavesAtExit = world == 0
	return lib, nil
}

// call calls f, and describes its error. Pass pointers as for [ffi.Func.Call].
//
//go:uintptrescapes
func (lib *library) call(f ffi.Func, args ...uintptr) error {
	code := f.Status(args...)
	if code == 0 {
		return nil
	}
	var text [1024]byte // twice the most of any ABI
	var length int32
	lib.errorString.Status(uintptr(code), uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("%s: error %d: %s", f.Name, code, ffi.Text(text[:]))
}
