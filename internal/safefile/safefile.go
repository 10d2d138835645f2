// Package safefile replaces a user's file in one step, so that a failure or a kill leaves the
// old one whole. It follows symbolic links, keeps permissions, and refuses a read-only file.
//
// It imports nothing of this module.
package safefile

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrNotRegular is the error for a pipe, whose opening would wait, and for a device, which
// a rename would replace.
var ErrNotRegular = errors.New("it is no regular file")

// Stat is [os.Stat] for a file that must be regular.
func Stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, refusal(path, errors.New("it is a directory"))
	case !info.Mode().IsRegular():
		return nil, refusal(path, ErrNotRegular)
	}
	return info, nil
}

func refusal(path string, why error) error { return &fs.PathError{Op: "open", Path: path, Err: why} }

// A File is written under another name until it is committed.
type File struct {
	*os.File
	target string
}

// Create starts a file that is to take the place of path, which need not exist.
func Create(path string) (*File, error) {
	mode := fs.FileMode(0o666)
	old, err := Stat(path)
	switch {
	case path == "":
		return nil, errors.New("the file's name is empty")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case old.Mode()&0o222 == 0: // renaming would replace it all the same
		return nil, refusal(path, errors.New("it is read-only"))
	default:
		mode = old.Mode().Perm()
	}
	target := followLinks(path)
	dir, prefix := partialName(target)
	file, err := os.OpenFile(dir+prefix+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, refusal(path, errors.Unwrap(err)) // under the name that the user knows
	}
	if old != nil {
		_ = file.Chmod(mode) // for what the umask has taken, on a disk that has modes
	}
	return &File{file, target}, nil
}

// Commit puts the file in its place once it is on the disk.
func (f *File) Commit() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), f.target); err != nil {
		return err
	}
	name, _ := filepath.Split(f.target)
	if dir, err := os.Open(name + "."); err == nil {
		_, _ = dir.Sync(), dir.Close() // either file is whole, and not every folder can be synced
	}
	return nil
}

// Discard removes the file, unless it was committed.
func (f *File) Discard() {
	_, _ = f.Close(), os.Remove(f.Name()) // both fail after a Commit
}

// RemovePartials frees the room that killed writers of path have taken, as far as it can.
func RemovePartials(path string) {
	dir, prefix := partialName(followLinks(path))
	entries, _ := os.ReadDir(dir + ".")
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), prefix); ok && len(rest) == len(rand.Text()) {
			_ = os.Remove(dir + entry.Name())
		}
	}
}

// partialName returns where a file is written. A random text follows the prefix.
func partialName(target string) (dir, prefix string) {
	const longest = 200 // leaves room for the rest, within the 255 bytes of most disks
	dir, name := filepath.Split(target)
	if len(name) > longest {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return dir, name + ".partial-"
}

// followLinks returns the file that path leads to, which need not exist. It cleans no path,
// since that would change the meaning of ".." after a link to a folder.
func followLinks(path string) string {
	const maxLinks = 255 // more than any system follows
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = dir + target
		}
		path = target
	}
	return path
}
