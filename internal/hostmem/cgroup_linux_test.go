package hostmem

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	const (
		unified   = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		legacy    = "35 30 0:31 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n36 30 0:32 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
		unlimited = "9223372036854771712\n"
	)
	for _, c := range []struct {
		name, groups, mounts string
		files                map[string]string // below /sys/fs/cgroup
		want                 int
	}{
		{"no cgroups", "", "", nil, math.MaxInt},
		{"no limit", "0::/a\n", unified, map[string]string{"a/memory.max": "max\n"}, math.MaxInt},
		{"container", "0::/\n", unified, map[string]string{"memory.max": "500\n"}, 500},
		{"systemd", "0::/user.slice/u.slice/a:b.scope\n", unified, map[string]string{
			"user.slice/memory.max": "900\n", "user.slice/u.slice/memory.max": "700\n",
			"user.slice/u.slice/a:b.scope/memory.max": "max\n", "system.slice/memory.max": "1\n",
		}, 700},
		{"own limit", "0::/a/b\n", unified, map[string]string{"a/memory.max": "900\n", "a/b/memory.max": "300\n"}, 300},
		{"Slurm on version 1", "5:cpu:/other\n4:memory:/slurm/job_7/step_0\n0::/\n", legacy, map[string]string{
			"memory/memory.limit_in_bytes": unlimited, "memory/slurm/job_7/memory.limit_in_bytes": "400\n",
			"memory/slurm/job_7/step_0/memory.limit_in_bytes": unlimited, "memory/other/memory.limit_in_bytes": "1\n",
		}, 400},
		{"hidden ancestor on version 1", "4:cpu,memory:/docker/c/in\n", "36 30 0:32 /docker/c /sys/fs/cgroup/m rw - cgroup cgroup rw,cpu,memory\n", map[string]string{
			"m/in/memory.limit_in_bytes": unlimited, "m/in/memory.stat": "rss 1\nhierarchical_memory_limit 200\nhierarchical_memsw_limit 2\n",
		}, 200},
		{"escaped mount", `0::/a\x2db/c` + "\n", `30 23 0:26 /a\134x2db /sys/fs/cgroup/x\040y rw - cgroup2 none rw` + "\n", map[string]string{"x y/c/memory.max": "600\n"}, 600},
		{"mount of another group", "0::/ab\n", "30 23 0:26 /a /sys/fs/cgroup rw - cgroup2 none rw\n", map[string]string{"memory.max": "1\n"}, math.MaxInt},
		{"outside the namespace", "0::/../b\n", unified, map[string]string{"memory.max": "1\n"}, math.MaxInt},
		{"nonsense", "x\n\n0::\n", " - \n1 - cgroup2\n", nil, math.MaxInt},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}, "proc/self/mountinfo": {Data: []byte(c.mounts)}}
		for name, text := range c.files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
