// Prints "PASSED FAILED" for Vitest's JSON report and exit code. Whatever did not pass has failed, a skipped test too.
import { readFileSync } from 'node:fs';

const [report, exitCode] = process.argv.slice(2);
let passed = 0;
let failed = 0;
const fail = (what) => {
  console.error(`FAILED: ${what}`);
  failed++;
};

for (const file of JSON.parse(readFileSync(report, 'utf8')).testResults) {
  const others = file.assertionResults.filter(({ status }) => status !== 'passed');
  passed += file.assertionResults.length - others.length;
  for (const test of others) fail(`${file.name}: ${test.fullName} (${test.status})`);
  if (others.length === 0 && file.status !== 'passed') fail(`${file.name}: ${file.message}`);
}
if (failed === 0 && exitCode !== '0') fail(`the tests ended with ${exitCode}, as after an unhandled error`);
if (failed === 0 && passed === 0) fail('no test ran');
console.log(passed, failed);
