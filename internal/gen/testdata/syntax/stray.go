package q // want "this is package q, and the kernel files are package p"
