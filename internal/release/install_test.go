package release

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var install = flag.Bool("install", false, "follow the README in a new module, with the last commit")

// TestInstall does what the README says, by each of its routes, and with nothing
// of Lockstep in the module cache. Other modules come from the real one.
func TestInstall(t *testing.T) {
	if !*install {
		t.Skip("it needs -install, git and make")
	}
	readme := read(t, filepath.Join(root, "README.md"))
	_, section, _ := strings.Cut(readme, "\n## In your own module\n")
	section, _, _ = strings.Cut(section, "\n## ")
	steps := blocks(section, "sh")
	if len(steps) != 3 {
		t.Fatalf("found %d blocks of commands, want two routes and what follows either", len(steps))
	}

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
	downloads := strings.TrimSpace(shell(t, root, `git clone -q . "$TOP/lockstep" 2>/dev/null; go mod download; go env GOMODCACHE`)) + "/cache/download"
	env := []string{
		"GOPROXY=file://" + downloads, "GOSUMDB=off", "GOWORK=off", "CGO_ENABLED=0", "LOCKSTEP_DEVICE=cpu",
		"GOMODCACHE=" + filepath.Join(top, "modules"), "GOBIN=" + filepath.Join(top, "bin"),
	}
	for i, route := range []string{"git", "zip"} {
		t.Run(route, func(t *testing.T) {
			dir := filepath.Join(top, route)
			check(t, os.Mkdir(dir, 0o777))
			check(t, os.WriteFile(filepath.Join(dir, "saxpy_kernel.go"), []byte(blocks(readme, "go")[0].text), 0o666))
			defer shell(t, dir, "go clean -modcache", env...)
			out := shell(t, dir, steps[i].text+steps[2].text+"go install "+module+"/cmd/lockstep@latest; ../bin/lockstep version", env...)
			if !strings.Contains(out, "[12 24 36]\n") || !strings.Contains(out, "\nlockstep v") {
				t.Errorf("want the program's result and the command's version, got\n%s", out)
			}
		})
	}
}
