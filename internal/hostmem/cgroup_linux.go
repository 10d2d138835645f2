package hostmem

import (
	"io/fs"
	"iter"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupLimit returns the least memory limit of the process's control group and
// of those around it, or [math.MaxInt]. systemd and Slurm put a process several
// levels below the group that has the limit. root is the root of the file system.
func cgroupLimit(root fs.FS) int {
	least := math.MaxInt
	lower := func(text string) {
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil { // "max" is no limit
			least = min(least, n)
		}
	}
	for line := range strings.Lines(readText(root, "/proc/self/cgroup")) {
		// A line is "ID:controllers:group". Version 2 has no list of controllers.
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		switch {
		case controllers == "":
			for dir := range groupDirs(root, "cgroup2", group) {
				lower(readText(root, path.Join(dir, "memory.max")))
			}
		case hasMemory(controllers):
			for dir := range groupDirs(root, "cgroup", group) {
				lower(readText(root, path.Join(dir, "memory.limit_in_bytes")))
				// This one also covers the groups that a container cannot see.
				_, text, _ := strings.Cut(readText(root, path.Join(dir, "memory.stat")), "hierarchical_memory_limit ")
				text, _, _ = strings.Cut(text, "\n")
				lower(text)
			}
		}
	}
	return least
}

// groupDirs yields the directories of a group and its ancestors, in each mount of
// the given type that holds them. A container mounts only a part of the hierarchy.
func groupDirs(root fs.FS, fsType, group string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(readText(root, "/proc/self/mountinfo")) {
			// A line is "ID parent device top point ... - type source options".
			before, after, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
			mount, system := strings.Split(before, " "), strings.Split(after, " ")
			if len(mount) < 5 || len(system) < 3 || system[0] != fsType || fsType == "cgroup" && !hasMemory(system[2]) {
				continue
			}
			top, point := unescape.Replace(mount[3]), unescape.Replace(mount[4])
			below, inside := strings.CutPrefix(group+"/", strings.TrimSuffix(top, "/")+"/")
			if !inside || strings.HasPrefix(below, "../") {
				continue
			}
			for dir := path.Clean("/" + below); ; dir = path.Dir(dir) {
				if !yield(path.Join(point, dir)) {
					return
				}
				if dir == "/" {
					break
				}
			}
		}
	}
}

// unescape undoes what mountinfo does to a path.
var unescape = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

func hasMemory(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }

// readText returns a file's text, or "" if it cannot be read, which means no limit.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, strings.TrimPrefix(name, "/"))
	return string(text)
}
