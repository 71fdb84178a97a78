use crate::{Error, Outcome, Session};
impl Session {
    pub(crate) fn carry_out_request(
        &self,
        _: &str,
        _: &str,
        _: Option<(i64, jiff::Timestamp)>,
    ) -> Result<Outcome, Error> {
        Err(Error::invalid("no model is configured", ""))
    }
}
