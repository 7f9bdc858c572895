setup: npm install --no-package-lock --no-audit --no-fund
ci: npm test
test: node --import tsx --test test/hidden.test.ts
expect: pass 2
