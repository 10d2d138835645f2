// Package checkpoint reads and writes files of arrays. Version 1 is, with numbers in 32 bits
// and little-endian: "LSCP", the version, the length of the header, the header in JSON,
// the bytes of each array in row-major order, and the CRC-32C of all before it.
//
// Of this module, it imports only safefile.
package checkpoint

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"

	"github.com/lockstep-go/lockstep/internal/safefile"
)

const (
	version   = 1
	maxHeader = 64 << 20
)

var (
	magic      = [4]byte{'L', 'S', 'C', 'P'}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

type preamble struct {
	Magic           [4]byte
	Version, Header uint32
}

// A Header says what a file holds.
type Header struct {
	Arrays []Array `json:"arrays"`
	Note   []byte  `json:"note"`
}

// An Array describes one array.
type Array struct {
	Element string `json:"element"` // a Go type without names, in which float16 and bfloat16 are numbers too
	Size    []int  `json:"size"`
}

func (a Array) String() string { return fmt.Sprintf("%v %s", a.Size, a.Element) }

// A Writer makes a file under another name, so that it can replace the old one in one step.
// It keeps its first error for Commit.
type Writer struct {
	file *safefile.File
	sum  hash.Hash32
	err  error
}

// Create starts a file. The arrays' bytes are to follow.
func Create(path string, h Header) (*Writer, error) {
	header, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	if len(header) > maxHeader {
		return nil, errors.New("the note and the list of arrays are too long")
	}
	safefile.RemovePartials(path)
	file, err := safefile.Create(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file, sum: crc32.New(castagnoli)}
	start, _ := binary.Append(nil, binary.LittleEndian, preamble{magic, version, uint32(len(header))}) // it has a fixed size
	w.Add(append(start, header...))
	return w, nil
}

// Add appends data.
func (w *Writer) Add(data []byte) {
	if w.err == nil {
		_, w.err = io.MultiWriter(w.file, w.sum).Write(data)
	}
}

// Commit puts the file in its place once it is on the disk.
func (w *Writer) Commit() error {
	if w.Add(binary.LittleEndian.AppendUint32(nil, w.sum.Sum32())); w.err != nil {
		return w.err
	}
	return w.file.Commit()
}

// Discard removes the file, unless it was committed.
func (w *Writer) Discard() { w.file.Discard() }

// Open opens a file for [Read].
func Open(path string) (*os.File, error) {
	if _, err := safefile.Stat(path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Read checks a whole file, and returns its header and the bytes of its arrays.
func Read(file *os.File) (h Header, data *io.SectionReader, err error) {
	info, err := file.Stat()
	if err != nil {
		return h, nil, err
	}
	var p preamble
	switch err := binary.Read(file, binary.LittleEndian, &p); {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return h, nil, err
	case p.Magic != magic:
		return h, nil, errors.New("it is no checkpoint")
	case p.Version != version:
		return h, nil, fmt.Errorf("it has format %d, and this version of Lockstep reads %d", p.Version, version)
	}
	errDamaged := errors.New("it is damaged or cut short: its checksum is wrong")
	headerAt := int64(binary.Size(p))
	dataAt, sumAt := headerAt+int64(p.Header), info.Size()-crc32.Size
	if p.Header > maxHeader || dataAt > sumAt {
		return h, nil, errDamaged
	}
	sum, stored := crc32.New(castagnoli), make([]byte, crc32.Size)
	_, err = io.Copy(sum, io.NewSectionReader(file, 0, sumAt))
	if _, sumErr := file.ReadAt(stored, sumAt); err != nil || sumErr != nil {
		return h, nil, errors.Join(err, sumErr)
	}
	if sum.Sum32() != binary.LittleEndian.Uint32(stored) {
		return h, nil, errDamaged
	}
	err = json.NewDecoder(io.NewSectionReader(file, headerAt, dataAt-headerAt)).Decode(&h)
	return h, io.NewSectionReader(file, dataAt, sumAt-dataAt), err
}
