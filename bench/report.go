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
type column []series

// add returns the ratio as a cell.
func (c *column) add(ratio series) string {
	*c = append(*c, ratio)
	return ratio.ratio()
}
