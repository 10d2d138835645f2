package checkpoint

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// partial, and a random text, follow the name of a file that is being written.
const partial = ".partial-"

// statRegular refuses a pipe, whose opening would wait, and a device, which a rename would replace.
func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no regular file", path)
	}
	return info, err
}

// maxLinks is more than any system follows.
const maxLinks = 255

// followLinks returns the file that path leads to, which need not exist. It cleans no path,
// since that would change the meaning of ".." after a link to a folder.
func followLinks(path string) string {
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

func folderOf(path string) string {
	dir, _ := filepath.Split(path)
	return dir + "."
}

// removePartials frees the room that killed saves have taken, as far as it can.
func removePartials(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(folderOf(path))
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), name+partial); ok && len(rest) == len(rand.Text()) {
			_ = os.Remove(dir + entry.Name())
		}
	}
}
