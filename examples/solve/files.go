package main

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"codeberg.org/sbinet/npyio/npy"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep-go/lockstep/examples/internal/output"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// maxEmptyRows keeps a short file that claims a huge size from taking all memory.
const maxEmptyRows = 1 << 20

// decompress undoes gzip or bzip2. It goes by the first bytes, since a pipe has no
// extension, and a browser may unpack a file and leave its name.
func decompress(r io.Reader) (io.Reader, error) {
	data := bufio.NewReader(r)
	switch start, _ := data.Peek(3); { // the next read returns any error
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(data)
	case bytes.HasPrefix(start, []byte("BZh")):
		return bzip2.NewReader(data), nil
	}
	return data, nil
}

// readMatrix reads a square matrix from a file, which may be compressed.
func readMatrix[F sparse.Float](name string) (none sparse.CSR[F], err error) {
	f, err := os.Open(name)
	if err != nil {
		return none, err
	}
	defer f.Close()
	var m sparse.COO[F]
	data, err := decompress(f)
	if err == nil {
		m, err = sparse.ReadMatrixMarket[F](transform.NewReader(data, unicode.BOMOverride(transform.Nop)))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return none, fmt.Errorf("%s: the compressed file is truncated", name)
	case err != nil:
		return none, fmt.Errorf("%s: %w", name, err)
	case m.Rows != m.Cols:
		return none, fmt.Errorf("%s: the matrix is %d x %d, and must be square", name, m.Rows, m.Cols)
	case m.Rows == 0:
		return none, fmt.Errorf("%s: the matrix has no rows, so there is nothing to solve", name)
	case m.Rows > len(m.Entries)+maxEmptyRows:
		return none, fmt.Errorf("%s: the matrix has %d rows and only %d entries, so it is singular", name, m.Rows, len(m.Entries))
	default:
		return m.CSR()
	}
}

// readVector reads n numbers from a .npy file, which may hold them as a row or a column.
func readVector[F sparse.Float](name string, n int) (v []F, err error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer f.Close()
	defer func() {
		if recover() != nil { // package npy panics on some damaged headers
			err = errors.New("the header is damaged")
		}
	}()
	data := bufio.NewReader(f)
	// From version 2 the header's length has 32 bits, and package npy allocates whatever it claims.
	if start, err := data.Peek(12); err == nil && bytes.HasPrefix(start, npy.Magic[:]) && start[6] >= 2 && start[10]|start[11] != 0 {
		return nil, errors.New("the header claims 64 KiB or more")
	}
	r, err := npy.NewReader(data)
	if err != nil {
		return nil, fmt.Errorf("not a .npy file of version 1 or 2: %w", err)
	}
	shape := r.Header.Descr.Shape
	if !slices.Equal(shape, []int{n}) && !slices.Equal(shape, []int{n, 1}) && !slices.Equal(shape, []int{1, n}) {
		return nil, fmt.Errorf("the shape is %v, and the matrix needs a vector of %d", shape, n)
	}
	for _, read := range []func(*npy.Reader) ([]float64, error){
		readAs[float64], readAs[float32], readAs[int64], readAs[int32], readAs[int16], readAs[int8], readAs[uint64], readAs[uint32], readAs[uint16], readAs[uint8],
	} {
		switch stored, err := read(r); {
		case err == nil:
			return narrow[F](stored)
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("the file ends before its %d numbers", n)
		case !errors.Is(err, npy.ErrTypeMismatch):
			return nil, err
		}
	}
	return nil, fmt.Errorf("the type is %s, and must be float64, float32 or an integer", r.Header.Descr.Type)
}

func readAs[T parallel.Number](r *npy.Reader) ([]float64, error) {
	var stored []T
	err := r.Read(&stored)
	return convert[float64](stored), err
}

func convert[To, From parallel.Number](v []From) []To {
	converted := make([]To, len(v))
	for i, e := range v {
		converted[i] = To(e)
	}
	return converted
}

// narrow converts a vector, unless that would change it by more than rounding does.
func narrow[F sparse.Float](v []float64) ([]F, error) {
	most := math.Max(slices.Max(v), -slices.Min(v))
	if most > 0 && most <= math.MaxFloat64 && math.Abs(float64(F(most))-most) > most/(1<<23) {
		return nil, fmt.Errorf("the largest magnitude is %g, which is out of the range of %T", most, F(0))
	}
	return convert[F](v), nil
}

// writeVector writes a .npy file.
func writeVector[F sparse.Float](name string, v []F) error {
	var data bytes.Buffer
	if err := npy.Write(&data, v); err != nil {
		return err
	}
	return output.Write(name, data.Bytes())
}
