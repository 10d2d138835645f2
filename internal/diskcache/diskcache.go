// Package diskcache keeps driver binaries between runs, in a folder that any
// number of processes may share. Nothing in it is trusted to be whole, and
// anything in it may vanish at any time.
//
// It imports only the standard library.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// MaxBytes bounds the size of a cache. The entries used longest ago make room.
const MaxBytes = 1 << 30

// An entry is a file that holds magic, a checksum and the data. The last byte
// of magic is the format's version.
const (
	magic      = "lockstep binary\x01"
	headerSize = len(magic) + sha256.Size
)

// ours matches entries, and the files that become entries. The folder is the
// user's choice and may hold other things, which must be left alone.
var ours = regexp.MustCompile(`^[0-9a-f]{64}\.lsbin(\.[0-9]+)?$`)

const suffix = ".lsbin"

// abandonedAfter is the age at which an unfinished entry's writer is taken for dead.
const abandonedAfter = 10 * time.Minute

// A Key is the digest of all that an entry depends on.
type Key [sha256.Size]byte

// A Cache is a folder of entries. It is safe for concurrent use.
type Cache struct {
	dir   string
	limit int64
}

// Default returns the folder that LOCKSTEP_CACHE names, or else one in the
// user's cache folder. It returns "" if the variable is "off" or there is no
// such folder.
func Default() string {
	switch dir := os.Getenv("LOCKSTEP_CACHE"); dir {
	case "off":
		return ""
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		return filepath.Join(base, "lockstep")
	default:
		return dir
	}
}

// New returns the cache in dir, which the first Put creates.
func New(dir string) *Cache { return &Cache{dir: dir, limit: MaxBytes} }

func (c *Cache) path(key Key) string {
	return filepath.Join(c.dir, hex.EncodeToString(key[:])+suffix)
}

// header covers the key too, so that an entry under a wrong name counts as damaged.
func header(key Key, data []byte) []byte {
	sum := sha256.New()
	sum.Write(key[:])
	sum.Write(data)
	return sum.Sum([]byte(magic))
}

// Get returns the data stored under key, or nil if it is missing or damaged.
func (c *Cache) Get(key Key) []byte {
	file, err := os.ReadFile(c.path(key))
	if err != nil || len(file) < headerSize || !bytes.Equal(file[:headerSize], header(key, file[headerSize:])) {
		return nil
	}
	_ = os.Chtimes(c.path(key), time.Time{}, time.Now()) // failing only brings eviction closer
	return file[headerSize:]
}

// Put stores data under key. Readers see the old entry or the new, never a mix.
func (c *Cache) Put(key Key, data []byte) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	path := c.path(key)
	f, err := os.CreateTemp(c.dir, filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = f.Write(append(header(key, data), data...))
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, c.remove(filepath.Base(f.Name())))
	}
	return c.trim()
}

// trim removes what dead writers left, and the oldest entries past the limit.
func (c *Cache) trim() error {
	files, err := c.files()
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, f := range files {
		abandoned := filepath.Ext(f.Name()) != suffix && time.Since(f.ModTime()) > abandonedAfter
		if abandoned || total+f.Size() > c.limit {
			err = errors.Join(err, c.remove(f.Name()))
			continue
		}
		total += f.Size()
	}
	return err
}

// Usage returns the number of the cache's files and their total size.
func (c *Cache) Usage() (entries int, size int64, err error) {
	files, err := c.files()
	for _, f := range files {
		size += f.Size()
	}
	return len(files), size, err
}

// Clear removes all entries, and nothing else.
func (c *Cache) Clear() error {
	files, err := c.files()
	for _, f := range files {
		err = errors.Join(err, c.remove(f.Name()))
	}
	return err
}

func (c *Cache) files() ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if !ours.MatchString(e.Name()) {
			continue
		}
		if info, err := e.Info(); err == nil { // else another process has just removed it
			files = append(files, info)
		}
	}
	return files, unlessMissing(err)
}

func (c *Cache) remove(name string) error {
	return unlessMissing(os.Remove(filepath.Join(c.dir, name)))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
