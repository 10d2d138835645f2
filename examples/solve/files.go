package main

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep-go/lockstep/examples/internal/output"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// maxEmptyRows keeps a short file that claims a huge size from taking all memory.
const maxEmptyRows = 1 << 20

// readMatrix reads a square matrix from a file, which is compressed if its name says so.
func readMatrix[F sparse.Float](name string) (none sparse.CSR[F], err error) {
	f, err := os.Open(name)
	if err != nil {
		return none, err
	}
	defer f.Close()
	var data io.Reader = f
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		if data, err = gzip.NewReader(f); err != nil {
			return none, fmt.Errorf("%s: not a gzip file: %w", name, err)
		}
	case ".bz2":
		data = bzip2.NewReader(f)
	}
	text := transform.NewReader(data, unicode.BOMOverride(transform.Nop))
	switch m, err := sparse.ReadMatrixMarket[F](text); {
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
	for _, read := range []func(*npy.Reader) ([]F, error){readAs[F, float64], readAs[F, float32], readAs[F, int64], readAs[F, int32]} {
		switch v, err = read(r); {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("the file ends before its %d numbers", n)
		case !errors.Is(err, npy.ErrTypeMismatch):
			return v, err
		}
	}
	return nil, fmt.Errorf("the type is %s, and must be float64, float32, int64 or int32", r.Header.Descr.Type)
}

func readAs[F sparse.Float, T float64 | float32 | int64 | int32](r *npy.Reader) ([]F, error) {
	var stored []T
	err := r.Read(&stored)
	v := make([]F, len(stored))
	for i, e := range stored {
		v[i] = F(e)
	}
	return v, err
}

// writeVector writes a .npy file.
func writeVector[F sparse.Float](name string, v []F) error {
	var data bytes.Buffer
	if err := npy.Write(&data, v); err != nil {
		return err
	}
	return output.Write(name, data.Bytes())
}
