// The billing service of docs/tutorial.md. It prints each request's key, and does nothing else.
import { createServer } from 'node:http';

const server = createServer((request, response) => {
  console.log('billed', request.headers['idempotency-key']);
  response.end('billed\n');
});
server.listen(Number(process.env.PORT ?? 7411), '127.0.0.1', () => console.log('the billing service is up'));
