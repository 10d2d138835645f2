// Dist packs the commit that is checked out as a module zip, in a folder that
// the go command takes as a proxy. Run it in the repository's root:
//
//	dist folder
//
// The version is the commit's tag, or else the one that the go command would give it.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"golang.org/x/mod/zip"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: dist folder")
	}
	if err := pack(os.Args[1]); err != nil {
		log.Fatal("dist: ", err)
	}
}

func git(args ...string) (string, error) {
	cmd := exec.Command("git", args...) //nolint:noctx // nothing cancels it
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

// info is the proxy protocol's description of a version.
type info struct {
	Version string
	Time    time.Time
}

func describe() (info, error) {
	commit, err1 := git("log", "-1", "--format=%H %cI")
	own, err2 := git("tag", "--points-at", "HEAD")
	earlier, err3 := git("tag", "--merged", "HEAD")
	hash, date, _ := strings.Cut(strings.TrimSpace(commit), " ")
	when, err4 := time.Parse(time.RFC3339, date)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return info{}, err
	}
	if tag := highest(own); tag != "" {
		return info{tag, when}, nil
	}
	tag := highest(earlier)
	return info{module.PseudoVersion(semver.Major(tag), tag, when, hash[:12]), when}, nil
}

// highest returns the highest version in a list of tags, or the empty string.
func highest(tags string) string {
	versions := slices.DeleteFunc(strings.Fields(tags), func(tag string) bool { return semver.Canonical(tag) != tag })
	return slices.MaxFunc(append(versions, ""), semver.Compare)
}

func pack(folder string) error {
	v, err1 := describe()
	goMod, err2 := git("show", "HEAD:go.mod")
	root, err3 := os.Getwd()
	described, err4 := json.Marshal(v)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	m := module.Version{Path: modfile.ModulePath([]byte(goMod)), Version: v.Version}
	var archive bytes.Buffer
	if err := zip.CreateFromVCS(&archive, m, root, "HEAD", ""); err != nil {
		return err
	}
	folder = filepath.Join(folder, m.Path)
	if err := os.MkdirAll(filepath.Join(folder, "@v"), 0o777); err != nil {
		return err
	}
	stem := filepath.Join(folder, "@v", v.Version)
	for path, data := range map[string][]byte{
		stem + ".zip": archive.Bytes(), stem + ".mod": []byte(goMod), stem + ".info": described,
		filepath.Join(folder, "@v", "list"): []byte(v.Version + "\n"), filepath.Join(folder, "@latest"): described,
	} {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	fmt.Println(stem + ".zip")
	return nil
}
