function isPrime(n) {
  for (let divisor = 2; divisor * divisor <= n; divisor++) {
    if (n % divisor === 0) return false;
  }
  return true;
}

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

let primes = 0;
for (let n = 2; n < 20000; n++) if (isPrime(n)) primes++;
console.log("primes", primes);
setImmediate(() => console.log("fibonacci", fibonacci(23)));
