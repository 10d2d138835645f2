package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/conformance"
)

// progressLine is how conform tells a log, or its parent, how far it has come.
const progressLine = "%d of %d done\n"

// conformInShards deals cases out to n copies of this program, and joins their
// reports. Most of the suite's time goes to drivers' compilers, which build one
// kernel at a time in each process.
func conformInShards(ctx context.Context, n int, devices, cases []string, progress func(done, total int)) (*conformance.Report, error) {
	shards, reports := make([][]string, n), make([]*conformance.Report, n)
	for i, name := range cases {
		shards[i%n] = append(shards[i%n], regexp.QuoteMeta(name))
	}
	var reporting sync.Mutex
	done := 0
	g, ctx := errgroup.WithContext(ctx)
	for i, shard := range shards {
		g.Go(func() (err error) {
			reports[i], err = runShard(ctx, devices, "^("+strings.Join(shard, "|")+")$", func() {
				reporting.Lock()
				defer reporting.Unlock()
				done++
				progress(done, len(cases)*len(devices))
			})
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	whole := *reports[0]
	whole.Cases = nil
	for i := range cases {
		whole.Cases = append(whole.Cases, reports[i%n].Cases[i/n])
	}
	return &whole, nil
}

// runShard runs the cases that filter matches in a new process, and calls ended
// once for each of them on each device.
func runShard(ctx context.Context, devices []string, filter string, ended func()) (*conformance.Report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var stdout, remarks bytes.Buffer
	cmd := exec.CommandContext(ctx, self, "conform", "-json", "-p", "1", "-device", strings.Join(devices, ","), "-run", filter)
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	counted := 0
	for lines := bufio.NewReader(stderr); err == nil; {
		var line string
		var done, total int
		line, err = lines.ReadString('\n')
		if _, err := fmt.Sscanf(line, progressLine, &done, &total); err != nil {
			remarks.WriteString(line)
		}
		for ; counted < done; counted++ {
			ended()
		}
	}

	// With a report, a failing status is only the verdict on this shard.
	status, report := cmd.Wait(), &conformance.Report{}
	if err := json.Unmarshal(stdout.Bytes(), report); err != nil {
		return nil, fmt.Errorf("one of the processes gave no report (%w); -p 1 does without them\n%s", cmp.Or(status, err), bytes.TrimSpace(remarks.Bytes()))
	}
	return report, nil
}
