package mpi

import "testing"

// PMIx does not give the size of the job, and its first rank cannot tell by its number.
func TestFirstRankOfSrunDoesNotRunAlone(t *testing.T) {
	t.Setenv("PMIX_RANK", "0")
	for tasks, want := range map[string]bool{"": true, "1": true, "4": false} {
		t.Setenv("SLURM_STEP_NUM_TASKS", tasks)
		if l := FindLauncher(); l.checkSize(1) != want || !l.checkSize(4) {
			t.Errorf("with %q tasks, 1 rank passes: %v, and 4 do: %v", tasks, l.checkSize(1), l.checkSize(4))
		}
	}
}
