package language

var importCases = feature("imports", varied("importedNames", importedNames))
