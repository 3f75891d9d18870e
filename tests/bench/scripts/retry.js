const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let calls = 0;
async function flaky() {
  await sleep(1);
  if (++calls < 3) throw new Error(`attempt ${calls} failed`);
  return "answer";
}

async function retry(act, tries) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await act();
    } catch (error) {
      if (attempt === tries) throw error;
      console.log(error.message);
      await sleep(2 ** attempt);
    }
  }
}

retry(flaky, 5).then((value) => console.log(value));
