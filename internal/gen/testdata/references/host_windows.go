package p

const onWindows = 1
