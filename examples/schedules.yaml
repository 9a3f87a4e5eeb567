# `npm start` serves this file. Nothing in it leaves the machine.
defaults:
  timezone: Europe/London

schedules:
  - name: hello
    description: Succeeds every five seconds
    cron: '*/5 * * * * *'
    action:
      type: command
      command: echo "hello from $CRONCE_OCCURRENCE_ID"

  - name: flaky-export
    description: Fails every five seconds, and is never retried
    cron: '2/5 * * * * *'
    action:
      type: command
      command: echo "the warehouse is locked"; exit 75

  - name: nightly-invoices
    description: Waits for 02:30 in London; run it by hand to see it work
    cron: '30 2 * * *'
    timeout: 10m
    action:
      type: command
      command: ['echo', 'closing the books for {{scheduledDate}}']
