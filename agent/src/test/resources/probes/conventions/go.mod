module conventions

go 1.17
