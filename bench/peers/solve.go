package peers

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

//go:embed solve.py
var solveScript string

// A Solution says how a run of an iterative solver went.
type Solution struct {
	Iterations        int
	Residual, Seconds float64
}

// SolvePoisson runs solve.py with the python3 on the path, once for each round. The
// library is "cupy" or "scipy".
func SolvePoisson(ctx context.Context, library string, side, rounds int) ([]Solution, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, "python3", "-", "--library", library, "--grid", strconv.Itoa(side), "--rounds", strconv.Itoa(rounds))
	cmd.Stdin, cmd.Stderr = strings.NewReader(solveScript), &complaints
	out, err := cmd.Output()
	if err != nil {
		text := strings.TrimSpace(complaints.String())
		return nil, fmt.Errorf("%w: %s", err, text[strings.LastIndexByte(text, '\n')+1:])
	}
	solutions, lines := make([]Solution, rounds), json.NewDecoder(bytes.NewReader(out))
	for i := range solutions {
		if err := lines.Decode(&solutions[i]); err != nil {
			return nil, fmt.Errorf("the output of solve.py: %w", err)
		}
	}
	return solutions, nil
}
