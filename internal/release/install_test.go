package release

import (
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

var install = flag.Bool("install", false, "follow the README in a new module, with the last commit")

// TestInstall does what the README says, by each of its routes. The routes that
// fetch Lockstep start with an empty module cache, and take other modules from the real one.
func TestInstall(t *testing.T) {
	if !*install {
		t.Skip("it needs -install, git and make")
	}
	readme := read(t, filepath.Join(root, "README.md"))
	_, section, _ := strings.Cut(readme, "\n## In your own module\n")
	section, _, _ = strings.Cut(section, "\n## ")
	steps := blocks(section, "sh")
	if len(steps) != 5 {
		t.Fatalf("found %d blocks of commands, want 5", len(steps))
	}
	replace, run, fromGit, fromZip, get := steps[0].text, steps[1].text, steps[2].text, steps[3].text, steps[4].text

	top := t.TempDir()
	shell := func(t *testing.T, dir, script string, env ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), append(env, "TOP="+top)...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s\n%v\n%s", script, err, out)
		}
		return string(out)
	}
	follow := func(t *testing.T, script string, env ...string) string {
		t.Helper()
		dir := filepath.Join(top, path.Base(t.Name()))
		check(t, os.Mkdir(dir, 0o777))
		check(t, os.WriteFile(filepath.Join(dir, "saxpy_kernel.go"), []byte(blocks(readme, "go")[0].text), 0o666))
		out := shell(t, dir, script, append(env, "GOWORK=", "CGO_ENABLED=0", "LOCKSTEP_DEVICE=cpu")...)
		if !strings.Contains(out, "[12 24 36]\n") {
			t.Errorf("want the program's result, got\n%s", out)
		}
		return out
	}
	shell(t, root, `git clone -q . "$TOP/lockstep"; go -C "$TOP/lockstep" mod download`)
	t.Run("replace", func(t *testing.T) { follow(t, replace+run) })

	env := []string{
		"GOPROXY=file://" + strings.TrimSpace(shell(t, root, "go env GOMODCACHE")) + "/cache/download", "GOSUMDB=off",
		"GOMODCACHE=" + filepath.Join(top, "modules"), "GOBIN=" + filepath.Join(top, "bin"),
	}
	for _, route := range []struct{ name, setUp string }{{"git", fromGit}, {"zip", fromZip}} {
		t.Run(route.name, func(t *testing.T) {
			defer shell(t, top, "go clean -modcache", env...)
			out := follow(t, route.setUp+get+run+"go install "+module+"/cmd/lockstep@latest; ../bin/lockstep version", env...)
			if !strings.Contains(out, "\nlockstep v") {
				t.Errorf("want the command's version, got\n%s", out)
			}
		})
	}
}
