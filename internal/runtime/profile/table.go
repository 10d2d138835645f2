package profile

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// Table returns rows as text, with emulations and failed preconditions below.
func Table(rows []Row) string {
	var total time.Duration
	for _, r := range rows {
		total += r.Time
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "kernel\tlaunches\ttime\tshare\teach\tbuild\tregisters\tspills\tcalled by")
	for _, r := range rows {
		each, share, spills := time.Duration(0), "-", "-"
		if r.Launches > 0 && total > 0 {
			each, share = r.Time/time.Duration(r.Launches), fmt.Sprintf("%.1f%%", 100*r.Time.Seconds()/total.Seconds())
		}
		if r.Registers > 0 || r.SpillBytes > 0 {
			spills = strconv.Itoa(r.SpillBytes) + " B"
		}
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", plain(r.title()), r.Launches, duration(r.Time), share, duration(each),
			duration(r.Build), count(r.Registers), spills, plain(strings.Join(r.Callers, ", ")))
	}
	_ = w.Flush() // a Builder takes everything
	var table strings.Builder
	for line := range strings.Lines(text.String()) {
		table.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	for _, r := range rows {
		if r.Emulated != 0 && r.Launches > 0 {
			fmt.Fprintf(&table, "\n%s emulates %s\n", plain(r.title()), r.Emulated)
		}
		if r.General > 0 {
			fmt.Fprintf(&table, "\n%s ran its general code in %d of %d launches:\n", plain(r.title()), r.General, r.Launches)
		}
		for _, why := range r.FailedPreconditions {
			fmt.Fprintf(&table, "  %s\n", plain(why))
		}
	}
	return table.String()
}

func (r Row) title() string {
	if r.Program == "" {
		return r.Name
	}
	return strings.TrimSuffix(path.Base(r.Program), ".go") + "." + r.Name
}

// plain keeps a user's text from breaking the table, or steering a terminal.
func plain(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

func count(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}

// duration keeps three digits.
func duration(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	unit := time.Duration(1)
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
