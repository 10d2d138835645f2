package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/kernel"
)

type particle struct {
	Position [2]float64
	Kind     uint8
	Alive    bool
	_        [6]byte
}

func particleFor(i int) particle {
	return particle{Position: [2]float64{float64(i), 0.5}, Kind: uint8(i), Alive: i%2 == 0}
}

func int32For(i int) int32 { return int32(i) }

func gridOf[A cluster.Axes](r *rank, size A, cells int) randomGrid[A] {
	return randomGrid[A]{Grid: must(cluster.NewGrid(r.ctx, r.Comm, size, cluster.Halo(r.Size()%3))), cells: cells}
}

// state returns two arrays with numbered cells, and a check that they still have them.
func state(r *rank, rows int) (arrays []cluster.AnyArray, intact func()) {
	a, wantA := numbered(r, gridOf(r, [3]int{rows, 5, 3}, rows*15), int32For)
	b, wantB := numbered(r, gridOf(r, [1]int{4}, 4), particleFor)
	return []cluster.AnyArray{a, b}, func() { arrayHolds(r, a, wantA); arrayHolds(r, b, wantB) }
}

func arrayHolds[T comparable, A cluster.Axes](r *rank, a *cluster.Array[T, A], want []T) {
	all := alloc[T](r, len(want))
	check(cluster.AllGather(r.ctx, r.Comm, r.s, all, must(a.Flatten(r.ctx, r.s))))
	holds(r, "the array", all, want)
}

func onRanks(t *testing.T, ranks int, scenario func(*rank)) {
	t.Helper()
	if err := cluster.RunLocal(t.Context(), ranks, play("", scenario)); err != nil {
		t.Fatal(err)
	}
}

// reload loads a file of state into new arrays, and saves those in another.
func reload(r *rank, rows int, from, to string) {
	a := must(cluster.NewArray[int32](r.s, gridOf(r, [3]int{rows, 5, 3}, 0).Grid))
	b := must(cluster.NewArray[particle](r.s, gridOf(r, [1]int{4}, 0).Grid))
	note := must(cluster.Load(r.ctx, r.Comm, r.s, from, a, b))
	equal("the note", string(note), "step 7")
	arrayHolds(r, a, count(1, rows*15))
	arrayHolds(r, b, []particle{particleFor(1), particleFor(2), particleFor(3), particleFor(4)})
	check(cluster.Save(r.ctx, r.Comm, r.s, to, note, a, b))
}

func sameFiles(t *testing.T, a, b string) {
	t.Helper()
	first, err := os.ReadFile(a)
	second, secondErr := os.ReadFile(b)
	if err = errors.Join(err, secondErr); err != nil || !bytes.Equal(first, second) {
		t.Errorf("%s and %s differ: %v", a, b, err)
	}
}

func TestLoadOnOtherRanks(t *testing.T) {
	const rows = 300007 // more than one piece
	first, second := filepath.Join(t.TempDir(), "first"), filepath.Join(t.TempDir(), "second")
	onRanks(t, 4, func(r *rank) {
		arrays, _ := state(r, rows)
		check(cluster.Save(r.ctx, r.Comm, r.s, first, []byte("step 7"), arrays...))
	})
	onRanks(t, 3, func(r *rank) { reload(r, rows, first, second) })
	sameFiles(t, first, second)
}

func TestVersion1(t *testing.T) {
	again := filepath.Join(t.TempDir(), "again")
	onRanks(t, 2, func(r *rank) { reload(r, 2, "testdata/version1.checkpoint", again) })
	sameFiles(t, "testdata/version1.checkpoint", again)
}

func TestBadFilesChangeNothing(t *testing.T) {
	good, err := os.ReadFile("testdata/version1.checkpoint")
	if err != nil {
		t.Fatal(err)
	}
	changed := func(at int) []byte {
		data := slices.Clone(good)
		data[at] ^= 2
		return data
	}
	dir := t.TempDir()
	files := []struct {
		data []byte
		want string
	}{
		{nil, "no checkpoint"}, {changed(0), "no checkpoint"}, {changed(4), "format 3"}, {changed(11), "damaged"}, {changed(20), "damaged"},
		{changed(len(good) - 30), "damaged"}, {good[:len(good)-1], "cut short"}, {good[:14], "cut short"}, {good, "holds the arrays [[2 5 3] int32"},
	}
	for i, f := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), f.data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	onRanks(t, 3, func(r *rank) {
		arrays, intact := state(r, 3)
		for i, f := range files {
			_, err := cluster.Load(r.ctx, r.Comm, r.s, filepath.Join(dir, fmt.Sprint(i)), arrays...)
			equal(fmt.Sprintf("whether %q says %q", err, f.want), strings.Contains(fmt.Sprint(err), f.want), true)
		}
		missing := filepath.Join(dir, "no", "such")
		_, err := cluster.Load(r.ctx, r.Comm, r.s, missing, arrays...)
		equal("whether a file is missing", errors.Is(err, fs.ErrNotExist), true)
		equal("whether a folder is missing", errors.Is(cluster.Save(r.ctx, r.Comm, r.s, missing, nil, arrays...), fs.ErrNotExist), true)
		intact()
	})
}

func TestHalvesAreToldApart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "weights")
	onRanks(t, 1, func(r *rank) {
		grid := gridOf(r, [1]int{4}, 4).Grid
		check(cluster.Save(r.ctx, r.Comm, r.s, file, nil, must(cluster.NewArray[[2]kernel.Float16](r.s, grid))))
		_, err := cluster.Load(r.ctx, r.Comm, r.s, file, must(cluster.NewArray[[2]kernel.BFloat16](r.s, grid)))
		if text := fmt.Sprint(err); !strings.Contains(text, "[2]float16") || !strings.Contains(text, "[2]bfloat16") {
			t.Errorf("got %v", err)
		}
	})
}

func TestFailedSaveKeepsTheLastFile(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "state")
	leftOver := file + ".partial-" + strings.Repeat("A", 26)
	if err := os.WriteFile(leftOver, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	err := cluster.RunLocal(t.Context(), 2, play("cpu", func(r *rank) {
		arrays, _ := state(r, 2)
		check(cluster.Save(r.ctx, r.Comm, r.s, file, []byte("step 7"), arrays...))
		if r.Rank() == 1 {
			check(arrays[1].(*cluster.Array[particle, [1]int]).Close())
		}
		check(cluster.Save(r.ctx, r.Comm, r.s, file, []byte("step 8"), arrays...))
	}))
	if names, _ := os.ReadDir(dir); err == nil || len(names) != 1 {
		t.Errorf("got the error %v and the files %v", err, names)
	}
	sameFiles(t, "testdata/version1.checkpoint", file)
}
