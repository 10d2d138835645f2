package cuda

var Toolkit = toolkit
