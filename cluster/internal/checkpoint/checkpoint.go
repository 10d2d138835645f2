// Package checkpoint reads and writes files of arrays. Version 1 is, with numbers in 32 bits
// and little-endian: "LSCP", the version, the length of the header, the header in JSON,
// the bytes of each array in row-major order, and the CRC-32C of all before it.
//
// It imports nothing of this module.
package checkpoint

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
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
	path string
	file *os.File
	sum  hash.Hash32
	err  error
}

// Create starts a file. The arrays' bytes are to follow.
func Create(path string, h Header) (*Writer, error) {
	old, err := statRegular(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	path = followLinks(path)
	header, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	if len(header) > maxHeader {
		return nil, errors.New("the note and the list of arrays are too long")
	}
	removePartials(path)
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(path+partial+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if old != nil {
		_ = file.Chmod(mode) // for what the umask has taken, on a disk that has modes
	}
	w := &Writer{path: path, file: file, sum: crc32.New(castagnoli)}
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
	w.Add(binary.LittleEndian.AppendUint32(nil, w.sum.Sum32()))
	if err := errors.Join(w.err, w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(w.file.Name(), w.path); err != nil {
		return err
	}
	if dir, err := os.Open(folderOf(w.path)); err == nil {
		_, _ = dir.Sync(), dir.Close() // either file is whole, and not every folder can be synced
	}
	return nil
}

// Discard removes the file, unless it was committed.
func (w *Writer) Discard() {
	_, _ = w.file.Close(), os.Remove(w.file.Name()) // both fail after a Commit
}

// Open opens a file for [Read].
func Open(path string) (*os.File, error) {
	if _, err := statRegular(path); err != nil {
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
