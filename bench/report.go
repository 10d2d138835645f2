package main

import (
	"fmt"
	"io"
	"strings"
)

// A report prints Markdown that also reads well as it is, a row at a time.
type report struct {
	out      io.Writer
	widths   []int // of the open table's columns
	verdicts [][]string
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

// A column gathers one ratio of each row.
type column struct {
	names  []string
	ratios []series
}

// add returns the ratio as a cell.
func (c *column) add(name string, ratio series) string {
	c.names, c.ratios = append(c.names, name), append(c.ratios, ratio)
	return ratio.ratio()
}

func (c *column) mean() series { return geometricMean(c.ratios) }

// judge notes for the summary whether a ratio reaches its target.
func (r *report) judge(target string, least float64, ratio series) {
	r.judgeEach(target, least, column{[]string{""}, []series{ratio}}, 1)
}

// judgeMean is judge for the mean of a column that should have so many rows.
func (r *report) judgeMean(target string, least float64, c column, rows int) {
	if len(c.ratios) < rows {
		c = column{}
	}
	r.judge(target, least, c.mean())
}

// judgeEach is judge for the lowest of a column that should have so many rows.
func (r *report) judgeEach(target string, least float64, c column, rows int) {
	var lowest series
	var short []string
	for i, ratio := range c.ratios {
		if ratio == nil {
			continue
		}
		rows--
		if lowest = faster(lowest, ratio); ratio.median() < least {
			short = append(short, c.names[i])
		}
	}
	measured, verdict := lowest.ratio(), "met"
	if len(short) > 0 {
		verdict = strings.TrimSuffix("short: "+strings.Join(short, ", "), ": ")
	} else if rows > 0 {
		measured, verdict = "", "not measured"
	}
	r.verdicts = append(r.verdicts, []string{target, fmt.Sprint(least), measured, verdict})
}

func (r *report) summary() {
	if len(r.verdicts) == 0 {
		return
	}
	r.paragraph("### Targets")
	r.table(fmt.Sprintf("%-53s", "Target"), "At least", "Measured", "Verdict")
	for _, v := range r.verdicts {
		r.row(v...)
	}
}
