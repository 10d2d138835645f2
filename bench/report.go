package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A report prints Markdown that also reads well as it is, a row at a time.
type report struct {
	out      io.Writer
	widths   []int // of the open table's columns
	failures int
}

func (r *report) paragraph(format string, args ...any) { fmt.Fprintf(r.out, "\n"+format+"\n", args...) }

// missing says why a device or a peer takes no part, if err is not nil.
func (r *report) missing(what string, err error) bool {
	if err != nil {
		r.paragraph("Missing: %s: %s", what, oneLine(err))
	}
	return err != nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// table starts a table. Its first column is wide enough for a workload's name.
func (r *report) table(headings ...string) {
	r.widths = []int{max(len(headings[0]), 21)}
	for _, h := range headings[1:] {
		r.widths = append(r.widths, max(len(h), 11))
	}
	fmt.Fprintln(r.out)
	r.row(headings...)
	fmt.Fprintln(r.out, strings.Repeat("|---", len(headings))+"|")
}

func (r *report) row(cells ...string) {
	for i, cell := range cells {
		fmt.Fprintf(r.out, "| %-*s ", r.widths[i], cell)
	}
	fmt.Fprintln(r.out, "|")
}

// failed gives a row to err, if it is not nil.
func (r *report) failed(name string, err error) bool {
	if err != nil {
		r.failures++
		r.row(name, "FAILED: "+oneLine(err))
	}
	return err != nil
}

// A summary gathers the ratios that end each of several rows.
type summary []summaryRow

type summaryRow struct {
	name   string
	ratios []series
}

// add returns the ratios as cells.
func (s *summary) add(name string, ratios ...series) (cells []string) {
	*s = append(*s, summaryRow{name, ratios})
	for _, ratio := range ratios {
		cells = append(cells, ratio.ratio())
	}
	return cells
}

// sumUp gives rows to the geometric mean of each ratio and to its worst, unless there is only one.
func (r *report) sumUp(title string, rows summary) {
	if len(rows) < 2 {
		return
	}
	means, worsts := make([]string, len(r.widths)), make([]string, len(r.widths))
	means[0], worsts[0] = "**"+title+": mean**", "**"+title+": worst**"
	for i := range rows[0].ratios {
		var ratios []series
		for _, row := range rows {
			ratios = append(ratios, row.ratios[i])
		}
		mean, cell := geometricMean(ratios), len(means)-len(rows[0].ratios)+i
		means[cell], worsts[cell] = mean.ratio(), absent
		if mean != nil {
			worst := slices.MinFunc(rows, func(a, b summaryRow) int { return cmp.Compare(a.ratios[i].median(), b.ratios[i].median()) })
			worsts[cell] = fmt.Sprintf("%s, %s", figure(worst.ratios[i].median()), worst.name)
		}
	}
	r.row(means...)
	r.row(worsts...)
}
