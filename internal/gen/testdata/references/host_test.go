package p

const inTest = 1
