package bank;

public final class AccountTest {
  private static int failures;

  public static void main(String[] arguments) {
    expect("a withdrawal lowers the balance", 70, balanceAfterTaking(30));
    expect("the whole balance can be taken", 0, balanceAfterTaking(100));
    System.exit(failures == 0 ? 0 : 1);
  }

  private static long balanceAfterTaking(long cents) {
    Account account = new Account();
    account.deposit(100);
    try {
      account.withdraw(cents);
    } catch (IllegalStateException refused) {
      // The balance shows whether anything was taken.
    }
    return account.balance();
  }

  private static void expect(String what, long expected, long found) {
    failures += expected == found ? 0 : 1;
    System.out.println(expected == found ? "ok    " + what : "FAIL  " + what + ": " + found + " left");
  }
}
