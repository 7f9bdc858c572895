module example.com/truncate

go 1.21
